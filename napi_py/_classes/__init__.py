"""From class statements to shared classes, and back."""
