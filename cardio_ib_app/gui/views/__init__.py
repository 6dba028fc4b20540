"""Views of the open case: its maps, traces and figures."""
