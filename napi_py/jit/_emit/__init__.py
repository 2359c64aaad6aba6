"""From the intermediate form and its profile to C."""
