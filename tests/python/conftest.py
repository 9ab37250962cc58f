from hypothesis import HealthCheck, settings

# Deterministic, and with no time limit for an example.
settings.register_profile(
    "prim", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("prim")
