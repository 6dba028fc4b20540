"""The one network that serves any anatomy and any leads, with no training for the patient."""
