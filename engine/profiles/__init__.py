"""One subject at a time: a provider beside its peers, and a patient's story."""
