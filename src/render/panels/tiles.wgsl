// Turns the fog of whole tiles into round contours.

@group(2) @binding(3) var tiles: texture_2d<u32>;

struct Tile {
    // How explored (x) and how visible (y) it is.
    levels: vec2<f32>,
    // How much it counts in the blur of each.
    weights: vec2<f32>,
    is_there: bool,
    is_wall: bool,
}

struct FogLevels {
    // It is 0 on every unexplored tile.
    explored: f32,
    // Its edge lies along that of the visible tiles.
    visible: f32,
    // It is 0 on every tile that is not visible.
    surely_visible: f32,
}

fn tile_at(cell: vec2<i32>) -> Tile {
    let at = cell - area.first_tile;
    var texel = vec4(0u);
    if all(at >= vec2(0)) && all(at < vec2<i32>(textureDimensions(tiles))) {
        texel = textureLoad(tiles, at, 0);
    }
    let roots = vec2<f32>(texel.zw & vec2(127u)) / 31.0;
    return Tile(vec2<f32>(texel.xy) / 255.0, roots * roots, texel.z > 127u, texel.w > 127u);
}

// How far a point is from a cell. `offset` is on the ground, from the cell's centre.
fn gap_to_cell(offset: vec2<f32>, is_hex: bool) -> f32 {
    let away = abs(offset);
    let to_hex = max(away.x, away.x / 2.0 + away.y * HEX_ROW) - 0.5;
    return select(length(max(away - 0.5, vec2(0.0))), max(to_hex, 0.0), is_hex);
}

// `softness` is the width of an edge, in tiles.
fn fog_levels(pixel: Pixel, softness: f32) -> FogLevels {
    let own = tile_at(pixel.cell);
    if own.levels.x == 0.0 || own.is_wall {
        return FogLevels(own.levels.x, own.levels.y, own.levels.y);
    }
    let is_hex = pixel.is_hex;
    let radius = select(2.5, 2.0, is_hex);
    let width = max(softness, 1.5 * pixel.size * length(area.grid_from_world.xy));
    let inside = pixel.point - vec2<f32>(pixel.cell);

    // The blur gives the share of the cells around that are explored, visible, and visible among
    // the explored. Unexplored cells have their own edge, and must not dim what is in sight twice.
    var found = vec3(0.0);
    var missed = vec3(0.0);
    var most = own.levels;
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let offset = to_ground(inside - vec2(f32(x), f32(y)), is_hex);
            let nearness = 1.0 - dot(offset, offset) / (radius * radius);
            if nearness > 0.0 {
                let tile = tile_at(pixel.cell + vec2(x, y));
                let weights = nearness * nearness * tile.weights.xyy;
                found += weights * tile.levels.xyy;
                missed += weights * (vec3(1.0, 1.0, tile.levels.x) - tile.levels.xyy);
                // Where the contour cuts a corner too closely, this keeps it from ending in a step.
                let clear = smoothstep(0.0, min(width, 0.25), gap_to_cell(offset, is_hex));
                most = min(most, mix(tile.levels, vec2(1.0), max(vec2(clear), 1.0 - saturate(tile.weights))));
            }
        }
    }
    // Across a straight edge, the logarithm of the odds grows nearly as the distance does.
    let depth = select(0.53, 0.42, is_hex) * log((found + 1e-5) / (max(missed, vec3(0.0)) + 1e-5));
    // The steps of a slanted edge reach this far past its middle line.
    let steps = select(0.35, 0.28, is_hex);
    let inner = min(most, smoothstep(vec2(0.0), vec2(width), depth.xy - steps));
    let visible = smoothstep(-width, width, depth.z) * saturate(own.weights.y);
    return FogLevels(inner.x, visible, inner.y);
}
