"""An agent's pictures, as the questionnaire and the confirmation show them."""
