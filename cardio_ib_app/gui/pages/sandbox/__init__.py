"""The sandbox: edit a beat by pointing, and watch its ECG and reconstruction follow."""
