"""What runs before Qt does, or without it."""
