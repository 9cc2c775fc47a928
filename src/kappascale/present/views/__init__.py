"""One module a topic, whose `outline(result)` lays that result out as blocks."""
