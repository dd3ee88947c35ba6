"""Side constraints on the selection and on the coefficients."""
