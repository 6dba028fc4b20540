"""Heart, torso and electrodes, and what is found from their geometry."""
