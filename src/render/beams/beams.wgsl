// Finds how much of a beam, which is a light or a view, gets to a pixel. `texture.rs` describes the texture.
//
// A shader that uses this file declares a function `strength` and a constant `EDGE_PAST_LINE`.
// Points are on the ground, in tiles, and relative to the beam's source.
//
// The outline is that of what obstacles leave open. It is cut into sectors by angle. Each sector ends at one
// line, and may have gaps that heights hide. A line is stored as the vector `v` with `dot(v, point) == 1` on it.

@group(2) @binding(4) var beams: texture_2d<u32>;

// One beam, as one pixel meets it.
struct Beam {
    // Where the pixel is, how large it is, and how far it is from the source by the beam's metric.
    point: vec2<f32>,
    pixel_size: f32,
    distance: f32,
    // The cone's facing, and the direction that its left edge would have if it faced +x.
    facing: vec2<f32>,
    opening: vec2<f32>,
    range: f32,
    near_range: f32,
    fade: f32,
    softness: f32,
    color: vec4<f32>,
    // The source's place within its cell.
    origin: vec2<f32>,
    is_hex: bool,
    // The first texel of the beam's shadows.
    shadows: u32,
    // The number of sectors, the start and the number of shadow edges, and the start of the cells.
    parts: vec4<u32>,
    // The first and the last cell that the beam holds, and the bits of every other cell.
    cells: vec4<i32>,
    elsewhere: u32,
}

fn beam_texel(index: u32) -> vec4<u32> {
    return textureLoad(beams, vec2(index % 1024u, index / 1024u), 0);
}

fn beam_floats(index: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(beam_texel(index));
}

fn cross_2d(a: vec2<f32>, b: vec2<f32>) -> f32 {
    return a.x * b.y - a.y * b.x;
}

// Unpacks the header that `Beam::header` wrote.
fn read_beam(header: u32, pixel: SightlinePixel) -> Beam {
    let to_beam = beam_floats(header + 1u);
    let aim = beam_floats(header + 2u);
    let sizes = beam_floats(header + 3u);
    let rest = beam_texel(header + 5u);
    let point = sightline_times(to_beam, pixel.world - beam_floats(header).xy);
    let away = abs(point);
    var by_metric = array(
        length(point),
        max(away.x + away.y / SIGHTLINE_HEX_ROW / 2.0, away.y / SIGHTLINE_HEX_ROW),
        away.x + away.y,
        max(away.x, away.y),
    );
    return Beam(
        point,
        pixel.size * length(to_beam) * 0.7071,
        by_metric[rest.w >> 1u],
        aim.xy,
        aim.zw,
        sizes.x,
        sizes.y,
        sizes.z,
        sizes.w,
        beam_floats(header + 4u),
        bitcast<vec2<f32>>(rest.xy),
        (rest.w & 1u) != 0u,
        rest.z,
        beam_texel(rest.z),
        bitcast<vec4<i32>>(beam_texel(rest.z + 1u)),
        beam_texel(rest.z + 2u).x,
    );
}

// Returns 1 well within a range, and falls to 0 at its end.
fn within(beam: Beam, range: f32) -> f32 {
    return saturate((range - beam.distance) / max(beam.fade, beam.pixel_size));
}

const FAR: f32 = 1e9;

// Returns how far the pixel is inside the sides of the cone. Outside the cone it is negative.
fn depth_in_cone(beam: Beam) -> f32 {
    if beam.opening.y == 0.0 {
        return FAR;
    }
    let turned = vec2(dot(beam.point, beam.facing), abs(cross_2d(beam.facing, beam.point)));
    let aside = cross_2d(turned, beam.opening);
    return select(sign(aside) * length(turned), aside, dot(turned, beam.opening) > 0.0);
}

// Returns 1 well inside the cone, and falls to 0 at its sides.
fn in_cone(beam: Beam) -> f32 {
    // The edges of a narrow cone must not meet in its middle.
    let widest = length(beam.point) * select(0.3, min(0.3, 0.7 * beam.opening.y), beam.opening.x > 0.0);
    return smoothstep(0.0, max(min(beam.softness, widest), beam.pixel_size), depth_in_cone(beam));
}

// Returns how far a point is before a line of the outline. Behind the line it is negative.
fn depth_before(line: vec2<f32>, point: vec2<f32>) -> f32 {
    // A line that points at the source passes close to pixels that are far before it.
    let slope = min(length(line), 2.0 / max(length(point), 1e-10));
    return (1.0 - dot(line, point)) / max(slope, 1.0 / FAR);
}

// Returns 1 before a line and 0 behind it. The step is one pixel wide, and `EDGE_PAST_LINE` of it lies behind the line.
fn before(beam: Beam, line: vec2<f32>, point: vec2<f32>) -> f32 {
    return saturate(EDGE_PAST_LINE + depth_before(line, point) / beam.pixel_size);
}

// Returns how clear a point is of the shadows beside it, from 0 to 1. It tries the nearest edges in both directions.
// A soft edge lies on the clear side of a shadow, and starts sharp at the corner that casts it.
fn beside_shadows(beam: Beam, next_edge: u32, point: vec2<f32>) -> f32 {
    let count = beam.parts.z;
    var clear = 1.0;
    for (var way = 0u; way < 2u; way++) {
        let side = select(-1.0, 1.0, way == 1u);
        for (var passed = 0u; passed < min(count, 8u); passed++) {
            let index = select(next_edge + passed, next_edge + count - 1u - passed, way == 1u) % count;
            let edge = beam_floats(beam.shadows + beam.parts.y + index);
            let gap = cross_2d(edge.xy, point) * side;
            let along = dot(edge.xy, point);
            if along < 0.0 || gap < -beam.pixel_size || gap > max(beam.softness, beam.pixel_size) {
                break;
            }
            if edge.w == side && along > edge.z {
                let spread = 0.4 * (along - edge.z);
                let width = beam.softness * spread / (beam.softness + spread);
                clear = min(clear, smoothstep(0.0, max(width, beam.pixel_size), gap));
            }
        }
    }
    return clear;
}

// Returns the first texel of the sector that holds a point, by a binary search on the angle.
fn sector_of(beam: Beam, point: vec2<f32>) -> u32 {
    let angle = atan2(point.y, select(point.x, 1e-10, point.x == 0.0));
    let sectors = beam.shadows + 3u;
    var low = 0u;
    var high = beam.parts.x;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if beam_floats(sectors + 2u * middle).z <= angle {
            low = middle;
        } else {
            high = middle;
        }
    }
    return sectors + 2u * low;
}

// Returns how far the pixel is from all that the outline hides. Only a result up to `most` is exact.
fn depth_in_fan(beam: Beam, most: f32) -> f32 {
    let sector = sector_of(beam, beam.point);
    var depth = depth_before(beam_floats(sector).xy, beam.point);
    let more = beam_texel(sector + 1u);
    for (var index = more.x; index < more.y; index++) {
        let gap = beam_floats(beam.shadows + index);
        depth = min(depth, max(depth_before(gap.xy, beam.point), -depth_before(gap.zw, beam.point)));
    }
    let count = beam.parts.z;
    for (var way = 0u; way < 2u; way++) {
        let side = select(-1.0, 1.0, way == 1u);
        for (var passed = 0u; passed < min(count, 4u); passed++) {
            let index = select(more.z + passed, more.z + count - 1u - passed, way == 1u) % count;
            let edge = beam_floats(beam.shadows + beam.parts.y + index);
            let gap = cross_2d(edge.xy, beam.point) * side;
            if edge.w == side && dot(edge.xy, beam.point) > edge.z && gap > -beam.pixel_size && gap < most {
                depth = min(depth, gap);
            }
        }
    }
    return depth;
}

// Returns 1 for a point that the outline leaves open, and 0 for one in a shadow, with soft edges between.
fn in_fan(beam: Beam, point: vec2<f32>) -> f32 {
    let sector = sector_of(beam, point);
    var clear = before(beam, beam_floats(sector).xy, point);
    if clear == 0.0 {
        return 0.0;
    }
    let more = beam_texel(sector + 1u);
    for (var index = more.x; index < more.y; index++) {
        let gap = beam_floats(beam.shadows + index);
        clear *= max(before(beam, gap.xy, point), 1.0 - before(beam, gap.zw, point));
    }
    return clear * beside_shadows(beam, more.z, point);
}

// Unpacks a `BeamCell`. Returns its two fractions, which are called shares here, and in z whether it is a wall.
fn beam_cell(beam: Beam, cell: vec2<i32>) -> vec3<f32> {
    var bits = beam.elsewhere;
    if all(cell >= beam.cells.xy) && all(cell <= beam.cells.zw) {
        let at = cell - beam.cells.xy;
        let index = u32(at.y * (beam.cells.z - beam.cells.x + 1) + at.x);
        var texel = beam_texel(beam.shadows + beam.parts.w + index / 8u);
        bits = (texel[index / 2u % 4u] >> (index % 2u * 16u)) & 0xffffu;
    }
    let roots = vec2(f32(bits >> 7u) / 511.0, f32((bits >> 1u) & 63u) / 63.0);
    return vec3(roots * roots, f32(bits & 1u));
}

// Returns the shares of the floor around a point. They are blurred over 3 by 3 cells, but not through walls.
fn shares_at(beam: Beam, point: vec2<f32>) -> vec2<f32> {
    let at = sightline_from_ground(point, beam.is_hex) + beam.origin;
    let cell = sightline_cell_at(at, beam.is_hex);
    if beam.cells.x > beam.cells.z {
        return beam_cell(beam, cell).xy;
    }
    let radius = select(1.5, 1.15, beam.is_hex);
    var sum = vec3(0.0);
    for (var index = 0; index < 9; index++) {
        let step = vec2(index % 3, index / 3) - 1;
        let offset = sightline_to_ground(at - vec2<f32>(cell + step), beam.is_hex);
        let nearness = 1.0 - dot(offset, offset) / (radius * radius);
        if nearness > 0.0 {
            var other = beam_cell(beam, cell + step);
            if other.z == 0.0 && index % 2 == 0 && !beam.is_hex {
                other.z = beam_cell(beam, cell + vec2(step.x, 0)).z * beam_cell(beam, cell + vec2(0, step.y)).z;
            }
            sum += vec3(other.xy, 1.0) * nearness * nearness * (1.0 - other.z);
        }
    }
    return sum.xy / max(sum.z, 1e-6);
}

// Returns how much of the beam gets to a point on the floor. `step` leads from the pixel's cell to that of the point.
fn floor_strength(beam: Beam, pixel: SightlinePixel, point: vec2<f32>, step: vec2<i32>) -> f32 {
    let clear = in_fan(beam, point);
    if clear == 0.0 {
        return 0.0;
    }
    return clear * strength(beam, shares_at(beam, point), pixel.cell + step);
}

// Returns how much of the beam gets to the pixel, from 0 to 1.
//
// A wall shows whole, as brightly as the floor before its best face. A wall in the corner of a room has no face
// towards the room, so it uses the floor at its corner.
fn beam_strength(beam: Beam, pixel: SightlinePixel) -> f32 {
    if beam.distance >= max(beam.range * ceil(in_cone(beam)), beam.near_range) {
        return 0.0;
    }
    let cell = sightline_cell_at(sightline_from_ground(beam.point, beam.is_hex) + beam.origin, beam.is_hex);
    let is_wall = beam_cell(beam, cell).z != 0.0;
    let centre = sightline_to_ground(vec2<f32>(cell) - beam.origin, beam.is_hex);
    // The floor before a face is less than a pixel from the end of the outline, which must not dim it.
    var probe = beam;
    probe.pixel_size = select(beam.pixel_size, 0.002, is_wall);
    var most = 0.0;
    for (var index = select(4, 0, is_wall); index < select(5, 9, is_wall); index++) {
        let step = vec2(index % 3, index / 3) - 1;
        var point = beam.point;
        if is_wall {
            let normal = sightline_to_ground(vec2<f32>(step), beam.is_hex);
            let is_corner = dot(normal, normal) > 1.5;
            if beam_cell(beam, cell + step).z != 0.0 || dot(normal, centre) > -0.5 || is_corner && beam.is_hex {
                continue;
            }
            let along = vec2(-normal.y, normal.x);
            let half_side = select(0.49, 0.28, beam.is_hex);
            point = centre + normal * 0.505;
            if !is_corner {
                point += along * clamp(dot(beam.point - centre, along), -half_side, half_side);
            } else if beam_cell(beam, cell + vec2(step.x, 0)).z * beam_cell(beam, cell + vec2(0, step.y)).z == 0.0 {
                continue;
            }
        }
        most = max(most, floor_strength(probe, pixel, point, step));
    }
    return most;
}

const NO_BEAM: u32 = 0xffffffffu;
const HEADER_SIZE: u32 = 6u;

// Returns the header of the next beam that may reach a pixel, or `NO_BEAM` after the last one.
fn next_beam(first: u32, pixel: SightlinePixel) -> u32 {
    for (var header = first; header < 256u * HEADER_SIZE; header += HEADER_SIZE) {
        let bounds = beam_floats(header);
        if bounds.z == 0.0 {
            break;
        }
        if all(abs(pixel.world - bounds.xy) <= bounds.zw) {
            return header;
        }
    }
    return NO_BEAM;
}
