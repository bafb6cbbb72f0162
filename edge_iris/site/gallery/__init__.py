"""The stored eyes: deriving their templates, and building galleries from those."""
