"""What training and evaluation share: settings, folders, processes and stored formats."""
