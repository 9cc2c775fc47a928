"""One module a topic, whose `draw(result, ax)` draws that result."""
