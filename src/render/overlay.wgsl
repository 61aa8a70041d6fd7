// Soft-edged fog. The result multiplies what is already drawn.
// No preprocessor directives, so that it does not depend on Bevy's shader tooling.

struct Overlay {
    unexplored: vec4<f32>,
    explored: vec4<f32>,
    visible: vec4<f32>,
    shear: f32,
    z: f32,
    padding: vec2<f32>,
}

// The start of Bevy's own struct.
struct View {
    clip_from_world: mat4x4<f32>,
}

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) ground: vec2<f32>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(2) @binding(0) var<uniform> overlay: Overlay;
// How explored (x) and how visible (y) each tile is. Where a world has no tile, it is (0, 1).
@group(2) @binding(1) var levels: texture_2d<f32>;

// How far the dark reaches into explored tiles.
const SOFTNESS: f32 = 0.6;

fn tile_of(cell: vec2<f32>) -> vec2<i32> {
    return vec2<i32>(vec2(cell.x, cell.y - overlay.shear * cell.x));
}

fn levels_at(tile: vec2<i32>, last: vec2<i32>) -> vec2<f32> {
    return textureLoad(levels, clamp(tile, vec2(0), last), 0).xy;
}

fn is_missing(levels: vec2<f32>) -> bool {
    return levels.y - levels.x > 0.999;
}

// Past the edge of what is loaded, the nearest tile stands in, as it does past the edge of a map.
fn levels_beside(own_cell: vec2<f32>, step: vec2<f32>, last: vec2<i32>) -> vec2<f32> {
    var tile = levels_at(tile_of(own_cell + step), last);
    if is_missing(tile) {
        tile = levels_at(tile_of(own_cell + vec2(step.x, 0.0)), last);
    }
    if is_missing(tile) {
        tile = levels_at(tile_of(own_cell + vec2(0.0, step.y)), last);
    }
    if is_missing(tile) {
        tile = levels_at(tile_of(own_cell), last);
    }
    return tile;
}

// A quadratic B-spline, so that the weights of three tiles in a row add up to 1.
fn blur_weight(offset: f32) -> f32 {
    let beyond = 1.5 - abs(offset);
    return select(0.5 * beyond * beyond, 0.75 - offset * offset, abs(offset) < 0.5);
}

// In linear colour.
fn tint_at(ground: vec2<f32>) -> vec3<f32> {
    let last = vec2<i32>(textureDimensions(levels)) - 1;
    let own_cell = floor(ground + 0.5);
    let own_tile = tile_of(own_cell);
    if any(own_tile < vec2(0)) || any(own_tile > last) || is_missing(levels_at(own_tile, last)) {
        return vec3(1.0);
    }

    var explored = levels_at(own_tile, last).x;
    var visible = 0.0;
    var known = 0.0;
    for (var y = -1.0; y <= 1.0; y += 1.0) {
        for (var x = -1.0; x <= 1.0; x += 1.0) {
            let cell = own_cell + vec2(x, y);
            let tile = levels_beside(own_cell, vec2(x, y), last);
            let offset = ground - cell;
            let gap = length(max(abs(offset) - 0.5, vec2(0.0)));
            explored = min(explored, mix(tile.x, 1.0, smoothstep(0.0, SOFTNESS, gap)));
            let weight = blur_weight(offset.x) * blur_weight(offset.y);
            visible += weight * tile.y;
            known += weight * tile.x;
        }
    }
    // Unexplored tiles have their own edge, so they do not dim what is in sight a second time.
    visible = smoothstep(0.1, 0.9, visible / max(known, 0.001));

    let seen = mix(overlay.explored.rgb, overlay.visible.rgb, visible * visible);
    return mix(overlay.unexplored.rgb, seen, explored * explored);
}

@vertex
fn vertex(@location(0) world: vec3<f32>, @location(2) ground: vec2<f32>) -> Corner {
    var clip = view.clip_from_world * vec4(world.xy, overlay.z, 1.0);
    // A camera that is zoomed by its scale has a shorter range in z, which must not cut the fog off.
    clip.z = min(max(clip.z, 0.0), clip.w);
    return Corner(clip, ground);
}

@fragment
fn fragment_linear(corner: Corner) -> @location(0) vec4<f32> {
    return vec4(tint_at(corner.ground), 1.0);
}

// sRGB is nearly a power of linear colour, and the power of a product is the product of the powers.
@fragment
fn fragment_srgb(corner: Corner) -> @location(0) vec4<f32> {
    let tint = max(tint_at(corner.ground), vec3(0.0));
    return vec4(select(1.055 * pow(tint, vec3(1.0 / 2.4)) - 0.055, 12.92 * tint, tint < vec3(0.0031308)), 1.0);
}

// Blending cannot multiply in Oklab. So the tint's lightness scales what is drawn, and its hue is added.
@fragment
fn fragment_oklab(corner: Corner) -> @location(0) vec4<f32> {
    let cones = max(tint_at(corner.ground), vec3(0.0)) * mat3x3(
        0.4122214708, 0.5363325363, 0.0514459929,
        0.2119034982, 0.6806995451, 0.1073969566,
        0.0883024619, 0.2817188376, 0.6299787005,
    );
    let lab = pow(cones, vec3(1.0 / 3.0)) * mat3x3(
        0.2104542553, 0.7936177850, -0.0040720468,
        1.9779984951, -2.4285922050, 0.4505937099,
        0.0259040371, 0.7827717662, -0.8086757660,
    );
    return vec4(0.0, lab.yz, lab.x);
}
