// Soft-edged fog. The result multiplies what is already drawn.
// No preprocessor directives, so that it does not depend on Bevy's shader tooling.

struct Overlay {
    unexplored: vec4<f32>,
    explored: vec4<f32>,
    visible: vec4<f32>,
    shear: vec4<f32>,
}

@group(2) @binding(0) var<uniform> overlay: Overlay;
// How explored (x) and how visible (y) each tile is. The top row has the highest y.
@group(2) @binding(1) var levels: texture_2d<f32>;

// How far the dark reaches into explored tiles.
const SOFTNESS: f32 = 0.6;

fn tile_of(cell: vec2<f32>) -> vec2<i32> {
    return vec2<i32>(vec2(cell.x, cell.y - overlay.shear.x * cell.x));
}

fn levels_at(tile: vec2<i32>, last: vec2<i32>) -> vec2<f32> {
    let nearest = clamp(tile, vec2(0), last);
    return textureLoad(levels, vec2(nearest.x, last.y - nearest.y), 0).xy;
}

// A quadratic B-spline, so that the weights of three tiles in a row add up to 1.
fn blur_weight(offset: f32) -> f32 {
    let beyond = 1.5 - abs(offset);
    return select(0.5 * beyond * beyond, 0.75 - offset * offset, abs(offset) < 0.5);
}

@fragment
fn fragment(@location(2) ground: vec2<f32>) -> @location(0) vec4<f32> {
    let last = vec2<i32>(textureDimensions(levels)) - 1;
    let own_cell = floor(ground + 0.5);
    let own_tile = tile_of(own_cell);
    if any(own_tile < vec2(0)) || any(own_tile > last) {
        return vec4(1.0);
    }

    var explored = levels_at(own_tile, last).x;
    var visible = 0.0;
    var known = 0.0;
    for (var y = -1.0; y <= 1.0; y += 1.0) {
        for (var x = -1.0; x <= 1.0; x += 1.0) {
            let cell = own_cell + vec2(x, y);
            let tile = levels_at(tile_of(cell), last);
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
    return vec4(mix(overlay.unexplored.rgb, seen, explored * explored), 1.0);
}
