"""`TaskPool`. A worker's interpreter imports only `worker` and what that needs."""
