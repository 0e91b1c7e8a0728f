# The events of one instant. Agents may report together or in separate messages, at any times.
std_msgs/Header header

# Optional. Another name starts a new match, as does a jump back in time.
string match

AgentEvent[] events

# Optional: seconds from this stamp to the next of any agent, such as a tracker's period.
# It lets a step be answered at once. 0 is unknown: the step then waits for a later stamp.
float64 next_in
