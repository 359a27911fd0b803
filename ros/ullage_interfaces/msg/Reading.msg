# What is known of a pour at one moment. While nothing is pouring, the values are the last ones heard.

# The stamp is when the newest sound in it reached the node.
std_msgs/Header header
# The length of the sound that this listener has heard. Each pour has a new listener.
float64 time_s

# Whether liquid is being poured into a container now.
bool pouring
# Whether the level comes from a look, as it does before the pour is heard.
bool seen
# Why the sound cannot be trusted, such as "dropped", "clipping" or "muted". Empty if it can.
string fault
# How long the level has been carried by a known flow alone, with no pour to be heard.
float64 unheard_s

# From the rim down to the liquid. If it is not known, a range may still be given: too wide to steer by.
Estimate air_column_mm
# The likeliest air column while it is not known, or while a sound is only likely to be a pour. Do not steer by it.
Estimate vague_air_column_mm
# The volume of the air column.
Estimate room_ml
# These three need a container, or a start from empty. The fill is a share of the capacity, from 0 to 1.
Estimate liquid_ml
Estimate capacity_ml
Estimate fill

Estimate rise_mm_per_s
Estimate flow_ml_per_s
# The width of the opening.
Estimate mouth_mm
# The liquid added by this pour.
Estimate poured_ml
