"""The pure rules: state and an input in, state and actions out."""
