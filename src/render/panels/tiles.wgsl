// Turns the fog of whole tiles into round contours.

@group(2) @binding(3) var sightline_tiles: texture_2d<u32>;

struct SightlineTile {
    // How explored (x) and how visible (y) it is.
    levels: vec2<f32>,
    // How much it counts in the blur of each.
    weights: vec2<f32>,
    is_there: bool,
    is_wall: bool,
    // Whether a thin wall parts it from the next cell along x, and along y.
    has_thin_wall: vec2<bool>,
}

struct SightlineFogLevels {
    // It is 0 on every unexplored tile.
    explored: f32,
    // Its edge lies along that of the visible tiles.
    visible: f32,
    // It is 0 on every tile that is not visible.
    surely_visible: f32,
}

fn sightline_tile_at(cell: vec2<i32>) -> SightlineTile {
    let at = cell - sightline_area.first_tile;
    var texel = vec4(0u);
    if all(at >= vec2(0)) && all(at < vec2<i32>(textureDimensions(sightline_tiles))) {
        texel = textureLoad(sightline_tiles, at, 0);
    }
    let values = vec4<f32>(texel & vec4(127u));
    let flags = texel > vec4(127u);
    let roots = values.zw / 31.0;
    return SightlineTile(values.xy / 127.0, roots * roots, flags.z, flags.w, flags.xy);
}

fn sightline_has_thin_wall(cell: vec2<i32>, side: vec2<i32>) -> bool {
    return any(sightline_tile_at(min(cell, cell + side)).has_thin_wall & (side != vec2(0)));
}

// How much the cells past one side of a pixel's cell count for it. Beside a thin wall they do not. They
// come back towards the far side of the cell and the end of the wall, so that no seam shows.
fn sightline_openness(cell: vec2<i32>, inside: vec2<f32>, side: vec2<i32>) -> f32 {
    if !sightline_has_thin_wall(cell, side) {
        return 1.0;
    }
    let sideways = dot(inside, vec2<f32>(side.yx));
    let along = side.yx * select(-1, 1, sideways > 0.0);
    let next = sightline_tile_at(cell + along);
    let is_closed = next.is_wall || !next.is_there || sightline_has_thin_wall(cell, along);
    let from_end = select(1.0 - 2.0 * abs(sideways), 1.0, is_closed || sightline_has_thin_wall(cell + along, side));
    return 1.0 - smoothstep(-0.5, 0.1, dot(inside, vec2<f32>(side))) * from_end * from_end;
}

// The higher this is, the less the discs of `sightline_clear_of_discs` melt together.
const SIGHTLINE_CRISPNESS: f32 = 7.0;

// A blur would wipe out a speck of fog, and cut off its corners. So each foggy cell also has a disc
// around it. `discs` is their sum at a point, and `pull` the same sum of the directions to them.
fn sightline_clear_of_discs(discs: f32, pull: vec2<f32>, width: f32) -> f32 {
    let sum = discs + 1e-12;
    // Between two discs the edges are narrower, so that the gap still shows.
    let steepness = length(vec3(pull / sum, 0.4));
    return smoothstep(0.0, width * steepness, -log(sum) / SIGHTLINE_CRISPNESS);
}

// `softness` is the width of an edge, in tiles.
fn sightline_fog_levels(pixel: SightlinePixel, softness: f32) -> SightlineFogLevels {
    let own = sightline_tile_at(pixel.cell);
    if own.levels.x == 0.0 || own.is_wall {
        return SightlineFogLevels(own.levels.x, own.levels.y, own.levels.y);
    }
    let is_hex = pixel.is_hex;
    let radius = select(2.5, 2.0, is_hex);
    let to_corner = select(0.7071, 0.5774, is_hex);
    let least_width = 1.5 * pixel.size * length(sightline_area.grid_from_world.xy);
    let width = max(softness, least_width);
    let inside = pixel.point - vec2<f32>(pixel.cell);

    let before = vec2(sightline_openness(pixel.cell, inside, vec2(-1, 0)), sightline_openness(pixel.cell, inside, vec2(0, -1)));
    let after = vec2(sightline_openness(pixel.cell, inside, vec2(1, 0)), sightline_openness(pixel.cell, inside, vec2(0, 1)));

    // The blur gives the share of the cells around that are explored, visible, and visible among
    // the explored. Unexplored cells have their own edge, and must not dim what is in sight twice.
    var found = vec3(1e-5);
    var missed = vec3(1e-5);
    var discs = vec2(0.0);
    var pull = vec4(0.0);
    var near_visible = 0.0;
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let offset = sightline_to_ground(inside - vec2(f32(x), f32(y)), is_hex);
            let away = length(offset);
            let nearness = 1.0 - away * away / (radius * radius);
            if nearness > 0.0 {
                let tile = sightline_tile_at(pixel.cell + vec2(x, y));
                let sides = select(select(before, after, vec2(x, y) > vec2(0)), vec2(1.0), vec2(x, y) == vec2(0));
                let open = sides.x * sides.y;
                let kernel = nearness * nearness * open;
                let weights = kernel * vec3(tile.weights, min(tile.weights.y, 2.5));
                found += weights * tile.levels.xyy;
                missed += weights * max(vec3(1.0, 1.0, tile.levels.x) - tile.levels.xyy, vec3(0.0));

                // As a cell fades in, its disc shrinks.
                let fog = 1.0 - tile.levels;
                let falloff = 1.4 * kernel * kernel * exp(SIGHTLINE_CRISPNESS * (to_corner - away));
                let disc = falloff * fog * fog * fog * saturate(tile.weights);
                discs += disc;
                pull += disc.xxyy * offset.xyxy / max(away, 1e-3);

                // Only the cells beside a visible one have weights, so its glow ends within them.
                let glow = max(1.0 - away * away / select(2.25, 1.33, is_hex), 0.0);
                near_visible += tile.levels.y * glow * glow * open;
            }
        }
    }
    // Across a straight edge, the logarithm of the odds grows nearly as the distance does.
    let depth = select(0.53, 0.42, is_hex) * log(found / missed);
    // The steps of a slanted edge reach this far past its middle line.
    let steps = select(0.32, 0.26, is_hex);
    let disc_width = max(0.55 * softness, least_width);
    let clear = vec2(sightline_clear_of_discs(discs.x, pull.xy, disc_width), sightline_clear_of_discs(discs.y, pull.zw, disc_width));
    let inner = min(own.levels, clear * smoothstep(vec2(0.0), vec2(width), depth.xy - steps));
    let visible = smoothstep(0.0, 0.5, near_visible) * smoothstep(-width, width, depth.z) * saturate(own.weights.y);
    return SightlineFogLevels(inner.x, visible, inner.y);
}
