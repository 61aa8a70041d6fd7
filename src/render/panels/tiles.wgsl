// Reads the texture of a panel, and turns the fog of whole tiles into soft edges. `texture.rs` describes the bits.

@group(2) @binding(3) var sightline_tiles: texture_2d<u32>;

struct SightlineTile {
    // How explored (x) and how visible (y) it is.
    levels: vec2<f32>,
    is_there: bool,
    is_wall: bool,
    thin_walls: u32,
    // The height at which a storey above takes over, or 0.
    ceiling: f32,
}

struct SightlineFogLevels {
    // This is 0 on every unexplored tile.
    explored: f32,
    // The edge of this lies across the edge of the visible tiles.
    visible: f32,
    // This is 0 on every tile that is not visible.
    surely_visible: f32,
}

fn sightline_tile_at(cell: vec2<i32>) -> SightlineTile {
    let at = cell - sightline_area.first_tile;
    var texel = 0u;
    if all(at >= vec2(0)) && all(at < vec2<i32>(textureDimensions(sightline_tiles))) {
        texel = textureLoad(sightline_tiles, at, 0).x;
    }
    let levels = vec2<f32>(vec2(texel, texel >> 7u) & vec2(127u)) / 127.0;
    return SightlineTile(levels, (texel & 0x4000u) != 0u, (texel & 0x8000u) != 0u, (texel >> 16u) & 7u, f32(texel >> 19u) / 32.0);
}

fn sightline_hash(corner: vec2<i32>) -> f32 {
    var bits = bitcast<u32>(corner.x) * 0x9e3779b1u + bitcast<u32>(corner.y) * 0x85ebca77u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return f32((bits ^ (bits >> 12u)) & 0xffffu) / 65535.0;
}

// Returns value noise from 0 to 1.
fn sightline_noise(point: vec2<f32>) -> f32 {
    let corner = vec2<i32>(floor(point));
    let share = smoothstep(vec2(0.0), vec2(1.0), fract(point));
    let low = mix(sightline_hash(corner), sightline_hash(corner + vec2(1, 0)), share.x);
    let high = mix(sightline_hash(corner + vec2(0, 1)), sightline_hash(corner + vec2(1, 1)), share.x);
    return mix(low, high, share.y);
}

// Returns three octaves of noise, from 0 to 1. The noise is turned, so that it does not line up with the grid.
fn sightline_wisps(ground: vec2<f32>) -> f32 {
    let turned = mat2x2(0.8, 0.6, -0.6, 0.8) * ground;
    return 0.55 * sightline_noise(turned * 1.7) + 0.3 * sightline_noise(turned.yx * 3.9) + 0.15 * sightline_noise(turned * 8.3);
}

// Whether a thin wall parts a cell from the one at a step along a side.
fn sightline_has_thin_wall(cell: vec2<i32>, step: vec2<i32>) -> bool {
    let is_forwards = step.y > 0 || (step.y == 0 && step.x > 0);
    let axis = select(select(2u, 1u, step.x == 0), 0u, step.y == 0);
    return ((sightline_tile_at(select(cell + step, cell, is_forwards)).thin_walls >> axis) & 1u) != 0u;
}

// Whether the fog on a neighbour reaches over a cell. It does not go through a thin wall, or between two walls.
fn sightline_is_open_to(cell: vec2<i32>, step: vec2<i32>, is_hex: bool) -> bool {
    if is_hex || step.x == 0 || step.y == 0 {
        return !sightline_has_thin_wall(cell, step);
    }
    var is_open = false;
    for (var way = 0; way < 2; way++) {
        let first = step * vec2(way, 1 - way);
        is_open = is_open || !(sightline_tile_at(cell + first).is_wall || sightline_has_thin_wall(cell, first) || sightline_has_thin_wall(cell + first, step - first));
    }
    return is_open;
}

// Whether fog passes through a cell that lies between two others, and on to the neighbour at `step`.
fn sightline_leads_on(cell: vec2<i32>, step: vec2<i32>, is_hex: bool) -> bool {
    return !sightline_tile_at(cell).is_wall && sightline_is_open_to(cell, step, is_hex);
}

// Returns how far a point inside a cell is from the neighbour at `step`.
fn sightline_gap_to(inside: vec2<f32>, step: vec2<i32>, is_hex: bool) -> f32 {
    if !is_hex {
        return length(max(abs(inside - vec2<f32>(step)) - 0.5, vec2(0.0)));
    }
    let normal = sightline_to_ground(vec2<f32>(step), true);
    return length(max(vec2(0.5 - dot(inside, normal), abs(dot(inside, vec2(-normal.y, normal.x))) - 0.28868), vec2(0.0)));
}

// A lone wall is a tree or a pillar, and its tile is mostly ground. So only one in a row with others is drawn whole.
fn sightline_is_in_a_row(cell: vec2<i32>, is_hex: bool) -> bool {
    var steps = array(vec2(1, 0), vec2(0, 1), vec2(-1, 1));
    var is_in_a_row = false;
    for (var index = 0; index < select(2, 3, is_hex); index++) {
        let step = steps[index];
        let before = sightline_tile_at(cell - step).is_wall;
        let after = sightline_tile_at(cell + step).is_wall;
        is_in_a_row = is_in_a_row || (before && (after || sightline_tile_at(cell - 2 * step).is_wall)) || (after && sightline_tile_at(cell + 2 * step).is_wall);
    }
    return is_in_a_row;
}

// Returns the levels of the fog at a pixel, from the 5 by 5 cells around it. `softness` is the width of an edge, in tiles.
//
// Fog must cover all of a hidden tile, and leave the middle of a seen one clear. Along a slant no straight edge
// does both, so the edge is ragged on purpose, and its steps are lost in that.
fn sightline_fog_levels(pixel: SightlinePixel, softness: f32, has_whole_walls: bool, fills_outside: bool) -> SightlineFogLevels {
    let own = sightline_tile_at(pixel.cell);
    let is_hex = pixel.is_hex;
    if own.levels.x == 0.0 || (own.is_wall && has_whole_walls && sightline_is_in_a_row(pixel.cell, is_hex)) {
        return SightlineFogLevels(own.levels.x, own.levels.y, own.levels.y);
    }
    let inside = sightline_to_ground(pixel.point - vec2<f32>(pixel.cell), is_hex);
    let least_width = 1.5 * pixel.size * length(sightline_area.grid_from_world.xy);
    let roughness = saturate(softness / 0.6);
    let wisps = (sightline_wisps(sightline_to_ground(pixel.point, is_hex)) - 0.5) * roughness;
    let rim_width = max(min(0.75 * softness, 0.45), least_width);

    // `clear` falls to 0 at the rim of each foggy neighbour. The sums are a narrow and a wide blur of the levels.
    var clear = own.levels;
    var narrow = vec3(0.0);
    var wide = vec3(0.0);
    let radius = select(1.5, 1.15, is_hex);
    for (var index = 0; index < 25; index++) {
        let step = vec2(index % 5, index / 5) - 2;
        let offset = inside - sightline_to_ground(vec2<f32>(step), is_hex);
        let nearness = max(1.0 - dot(offset, offset) / (vec2(1.0, 2.7) * radius * radius), vec2(0.0));
        if nearness.y == 0.0 {
            continue;
        }
        let tile = sightline_tile_at(pixel.cell + step);
        let first_step = sign(step) * select(vec2(1), vec2(1, 0), is_hex && step.x * step.y > 0);
        let is_neighbour = all(step == first_step);
        var levels = own.levels;
        if (tile.is_there || fills_outside) && any(tile.levels != own.levels) && sightline_is_open_to(pixel.cell, first_step, is_hex)
            && (is_neighbour || sightline_leads_on(pixel.cell + first_step, step - first_step, is_hex)) {
            // A wall is seen from any side, which says nothing of the floor beside it.
            levels = select(tile.levels, min(tile.levels, own.levels), tile.is_wall);
            if is_neighbour {
                let gap = sightline_gap_to(inside, step, is_hex) / rim_width;
                let rim = smoothstep(0.0, 1.0, gap + 1.5 * wisps * saturate(gap * 3.0) * saturate(3.3 - 3.0 * gap));
                clear = min(clear, mix(levels, own.levels, rim));
            }
        }
        narrow += vec3(levels, 1.0) * nearness.x * nearness.x;
        wide += vec3(levels, 1.0) * nearness.y * nearness.y;
    }
    let blurred = mix(narrow.xy / narrow.z, wide.xy / wide.z, 0.5);
    let shortfall = sqrt(max(own.levels - blurred - 0.03, vec2(0.0)) + 0.01) - 0.1;
    let inner = clear * (1.0 - saturate(softness / 0.6) * min(shortfall * (0.95 - 2.0 * wisps) * max(softness / 0.6, 1.0), vec2(max(0.42, 0.4 * softness))));

    // Unexplored cells have their own edge, and must not dim what is in sight twice.
    let in_sight = blurred.y / max(blurred.x, 1e-3);
    let width = clamp(0.7 * softness, least_width, 0.5);
    let visible = smoothstep(0.5 - width, 0.5 + width, in_sight + 1.6 * wisps * in_sight * (1.0 - in_sight));
    return SightlineFogLevels(inner.x, visible, inner.y);
}
