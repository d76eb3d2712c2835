"""The replication: experiments write tables, which figures and claims read."""
