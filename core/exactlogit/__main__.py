from exactlogit.cli import main

main()
