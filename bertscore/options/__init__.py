"""What the user asks for and passes in, checked at the door. Nothing here loads torch."""
