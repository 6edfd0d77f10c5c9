"""`python -m medqu`, which is the form that torchrun and accelerate launch take."""

from medqu.cli import main

main()
