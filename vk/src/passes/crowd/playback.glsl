// Computes the clips that a unit blends now, from the clock. `farfield_core::crowd` does the same
// arithmetic on the CPU, and its `track.rs` describes the terms.

layout(BY_NAME, scalar) readonly buffer Units { UnitRecord units[]; };
layout(BY_NAME, scalar) readonly buffer Characters { CharacterRecord characters[]; };
POOL Details { UnitDetailRecord at[]; };
POOL Overlays { TrackRecord at[]; };
POOL Clips { ClipRecord at[]; };
POOL Joints { JointRecord at[]; };

// The state of the crowd that units are placed and posed by. A shader that defines `READS_LAST_CROWD`
// can switch to that of the last frame.
#ifdef READS_LAST_CROWD
#include "motion/last_crowd.glsl"
#else
#define CROWD frame.crowd
#define unit_in(slot) units[slot]
#define mix_in(slot) Details(frame.crowd.details).at[slot].mix
#define overlay_in(slot) Overlays(frame.crowd.overlays).at[slot]
#endif

// The flags of a unit.
const uint ATTACHED = 2u << 24, NEGATIVE_W = 4u << 24, SHADOWLESS = 8u << 24, FADED_IN = 16u << 24;
const uint MIXED = 32u << 24, OVERLAID = 64u << 24, HIDES_VARIANTS = 128u << 24;
// The flags of a playback.
const uint ENDS = 1 << 12, RETURNS = 1 << 13, BACKWARDS = 1 << 14, SILENT = 1 << 15;
const uint TICKS_PER_MILLISECOND = 10;

// A track's first samples are its two running clips, each followed by its partner. Its frozen poses
// follow them.
const uint RUNNING_SAMPLES = 4, SAMPLES = RUNNING_SAMPLES + FROZEN_POSES;

bool has_flag(UnitRecord unit, uint flag) {
    return (unit.remainder_flags & flag) != 0;
}

uint character_of(UnitRecord unit) {
    return unit.tint_character >> 24;
}

uint hidden_variants_of(UnitRecord unit, uint slot) {
    return has(WITH_SIDE_TABLES) && has_flag(unit, HIDES_VARIANTS) ? Details(frame.crowd.details).at[slot].hidden_variants : 0;
}

// A clip at one position, which is a 32-bit fraction of its length.
struct Sample {
    uint clip;
    uint place;
    float weight;
};

// A track at this moment.
struct Track {
    // These two have an element for each running sample.
    uvec4 clips;
    vec4 weights;
    // The positions of the current clip and of the previous one.
    uvec2 places;
    uint frozen[FROZEN_POSES];
    // The share of their weights that the frozen poses still have.
    float frozen_share;
};

uint place_of(uint playback[2], uint age) {
    uint loops, low, carry;
    umulExtended(age, playback[1], loops, low);
    uint sum = uaddCarry(low, playback[0] & 0xffff0000u, carry);
    if ((playback[0] & ENDS) != 0 && (loops | carry) != 0) sum = ~0u;
    return (playback[0] & BACKWARDS) != 0 ? ~sum : sum;
}

float ramp(uint ticks, uint milliseconds) {
    uint whole = milliseconds * TICKS_PER_MILLISECOND;
    return ticks >= whole ? 1.0 : float(ticks) / float(whole);
}

Track track_now(TrackRecord track) {
    uint age = CROWD.now - track.start, fade = track.fade_joint & 0xffff;
    uint rate = track.current[1], last = ~(track.current[0] & 0xffff0000u) / max(rate, 1);
    bool is_over = (track.current[0] & RETURNS) != 0 && rate != 0 && age > last;
    float faded_in = ramp(age + (track.mix.faded_frozen & 0xffff) * TICKS_PER_MILLISECOND, fade);
    float weight = min(faded_in, is_over ? 1.0 - ramp(age - last - 1, fade) : 1.0);
    float rest = max(1.0 - weight - unpackUnorm2x16(track.mix.faded_frozen).y * (1.0 - faded_in), 0.0);

    uvec2 own = uvec2(track.current[0], track.previous[0]), partners = uvec2(track.mix.partners[0], track.mix.partners[1]);
    vec2 shares = vec2(partners >> 16) / 65535.0;
    shares.x = mix(unpackUnorm2x16(track.mix.share_shift).x, shares.x, ramp(age, track.mix.share_shift >> 16));
    shares *= vec2(notEqual(partners & 0xffff, uvec2(0)));
    vec2 weights = vec2(weight, rest) * vec2(equal(own & SILENT, uvec2(0)));
    return Track(
        uvec4(own & 0xfff, max(partners & 0xffff, 1) - 1).xzyw,
        vec4(weights * (1.0 - shares), weights * shares).xzyw,
        uvec2(place_of(track.current, age), place_of(track.previous, age)),
        track.mix.frozen,
        1.0 - faded_in);
}

Track main_track(UnitRecord unit, uint slot) {
    MixRecord mixed = MixRecord(uint[](0, 0, 0, 0, 0, 0), uint[](0, 0), 0, 0);
    if (has(WITH_SIDE_TABLES) && has_flag(unit, MIXED)) mixed = mix_in(slot);
    if (has_flag(unit, FADED_IN)) mixed.faded_frozen |= 0xffff;
    return track_now(TrackRecord(unit.start, unit.rotation_fade[1] >> 16, unit.current, unit.previous, mixed));
}

Sample sample_of(Track track, uint index) {
    if (index < RUNNING_SAMPLES) return Sample(track.clips[index], track.places[index / 2], track.weights[index]);
    uint bits = track.frozen[index - RUNNING_SAMPLES], time = bits >> 12 & 0xfff;
    // Repeating the 12 bits scales them to 32.
    return Sample(bits & 0xfff, time << 20 | time << 8 | time >> 4, float(bits >> 24) / 255.0 * track.frozen_share);
}

// Returns the running sample with the most weight, and leaves it none.
Sample take_heaviest(inout Track track) {
    vec4 weights = track.weights;
    float most = max(max(weights.x, weights.y), max(weights.z, weights.w));
    uint index = weights.x == most ? 0 : weights.y == most ? 1 : weights.z == most ? 2 : 3;
    uvec4 is_it = uvec4(equal(uvec4(index), uvec4(0, 1, 2, 3))), clips = track.clips * is_it;
    track.weights *= vec4(1 - is_it);
    return Sample(clips.x | clips.y | clips.z | clips.w, index < 2 ? track.places.x : track.places.y, most);
}

// The frame of a sample, packed as in `Pose.frames`. With `nearest`, it snaps to the nearest frame
// and does not interpolate.
uint frame_of(uint character, Sample it, bool nearest) {
    ClipRecord clip = Clips(characters[character].clips).at[it.clip];
    uint whole, fraction;
    umulExtended(it.place, clip.frames - 1, whole, fraction);
    uint share = nearest ? (fraction >> 31) << 10 : ((fraction >> 21) + 1) >> 1;
    uint first = characters[character].first_matrix + clip.first_matrix;
    return (first + (whole + (share >> 10)) * characters[character].bones) << 10 | share & 1023;
}

// The blend of a track's two heaviest running clips. `left_out` gets the weight of all the rest.
Pose pose_of(uint character, Track track, bool nearest, out float left_out) {
    Sample first = take_heaviest(track), second = take_heaviest(track);
    float both = first.weight + second.weight;
    left_out = 1.0 - both;
    uvec2 frames = uvec2(frame_of(character, first, nearest), frame_of(character, second, nearest));
    return Pose(frames, both > 0.0 ? uint(first.weight / both * 255.0 + 0.5) : 255);
}
