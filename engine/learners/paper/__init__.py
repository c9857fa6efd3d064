"""Van Maanen's Interaction History Tree Models (P1) and Counterfactual Models (P2). See docs/theory.md."""
