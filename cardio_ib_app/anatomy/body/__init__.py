"""The torso, its axes and the electrodes on its skin."""
