"""What `agree` and `report` put together from the other statistics."""
