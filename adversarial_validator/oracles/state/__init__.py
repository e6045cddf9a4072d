"""Rules about an instance, by which one sequence of calls must end as another does."""
