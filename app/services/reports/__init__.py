"""What people read: the dashboard, status, history, accuracy and exports."""
