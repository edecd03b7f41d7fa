"""The parts of hannan.llm."""
