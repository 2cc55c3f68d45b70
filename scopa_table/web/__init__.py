"""The server: connections, requests, and the hall that holds every open table."""
