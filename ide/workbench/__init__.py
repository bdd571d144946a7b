"""The pages of the web app that are not about accounts."""
