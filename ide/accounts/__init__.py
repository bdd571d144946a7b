"""Who may use the server: users, sign-in links, invitations and API keys."""
