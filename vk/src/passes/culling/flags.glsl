// What culling finds out about an instance, for the shaders that sort and draw it.
#include "records.rs"

// The bits of `CulledInstanceRecord.flags`. The lowest two say which of the camera's draw lists has
// the object.
const uint CAMERA_LISTS = 3;
// Set if any shadow view sees the object.
const uint CASTS_SHADOW = 1 << 4;
// Set if the camera draws the object in the late phase of occlusion culling.
const uint LATE = 1 << 5;
// Set if the object is fading, and so has an `ObjectFadeRecord`.
const uint FADING = 1 << 6;
