// What culling finds out about an instance, for the shaders that sort and draw it.
#include "records.rs"

// The bits of `ItemRecord.flags`. The lowest two say which of the camera's draw lists has the object.
const uint CAMERA_LISTS = 3;
// Some shadow view sees it.
const uint CASTS_SHADOW = 1 << 4;
// The camera draws it in the late phase of occlusion culling.
const uint LATE = 1 << 5;
// Its blended parts are in the sorted list. Units have this bit too, in `PosedRestRecord.flags`.
const uint SORTED = 1 << 6;
