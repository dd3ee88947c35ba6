from exactlogit.deploy.model import load_model as load_model
