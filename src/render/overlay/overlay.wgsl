// Draws the fog. `sightline_colors` has the tints for unexplored, explored and visible ground.
// This file calls a function `fog`, which is the game's own or one that only calls `styled`.

struct FogPixel {
    world: vec2<f32>,
    // In tiles, along the axes of the map.
    grid: vec2<f32>,
    // Both go from 0 to 1 across their edge.
    explored: f32,
    visible: f32,
    seconds: f32,
}

struct SightlineFogFill {
    color: vec4<f32>,
    repeats: vec4<f32>,
    flags: vec4<u32>,
}

struct SightlineFogStyle {
    fills: array<SightlineFogFill, 3>,
    softness: f32,
    saturation: f32,
    // The lowest bit is `fills_outside`, and the next `whole_walls`.
    flags: u32,
    seconds: f32,
}

@group(2) @binding(2) var<uniform> sightline_style: SightlineFogStyle;
@group(2) @binding(5) var sightline_unexplored_image: texture_2d<f32>;
@group(2) @binding(6) var sightline_explored_image: texture_2d<f32>;
@group(2) @binding(7) var sightline_visible_image: texture_2d<f32>;

// Returns the colour of a fill at a place. It filters by hand, since the image's own sampler may not repeat.
fn sightline_fill_color(fill: SightlineFogFill, image: texture_2d<f32>, world: vec2<f32>) -> vec4<f32> {
    if fill.flags.x == 0u {
        return fill.color;
    }
    let size = vec2<i32>(textureDimensions(image));
    let repeat = fract((world * fill.repeats.xy - fill.repeats.zw) * vec2(1.0, -1.0));
    let at = repeat * vec2<f32>(size) - 0.5;
    let low = (vec2<i32>(floor(at)) + size) % size;
    let high = (low + 1) % size;
    let share = select(step(vec2(0.5), fract(at)), fract(at), fill.flags.y != 0u);
    let top = mix(textureLoad(image, low, 0), textureLoad(image, vec2(high.x, low.y), 0), share.x);
    let bottom = mix(textureLoad(image, vec2(low.x, high.y), 0), textureLoad(image, high, 0), share.x);
    return fill.color * mix(top, bottom, share.y);
}

// Returns the shade of one state of the fog: its tint, with its fill on top.
fn sightline_filled(tint: vec4<f32>, fill: vec4<f32>, saturation: f32) -> Shade {
    let alpha = saturate(fill.a);
    return Shade(tint.rgb * (1.0 - alpha), fill.rgb * alpha, saturation);
}

// Blends two states across an edge. The edge looks even if the share of the brighter side grows as a square.
// With a pale fill, the brighter side is the foggy one.
fn sightline_blend(foggy: Shade, clear: Shade, share: f32) -> Shade {
    let paleness = saturate(dot(foggy.add, vec3(0.6)));
    let even = mix(share * share, share * (2.0 - share), paleness);
    return Shade(
        mix(foggy.keep, clear.keep, even),
        mix(foggy.add, clear.add, even),
        mix(foggy.saturation, clear.saturation, even),
    );
}

// Returns what the `FogOverlay` draws without a shader of the game's.
fn styled(pixel: FogPixel) -> Shade {
    let unexplored_fill = sightline_fill_color(sightline_style.fills[0], sightline_unexplored_image, pixel.world);
    let unexplored = sightline_filled(sightline_colors[0], unexplored_fill, 1.0);
    let explored_fill = sightline_fill_color(sightline_style.fills[1], sightline_explored_image, pixel.world);
    let explored = sightline_filled(sightline_colors[1], explored_fill, sightline_style.saturation);
    let visible_fill = sightline_fill_color(sightline_style.fills[2], sightline_visible_image, pixel.world);
    let visible = sightline_filled(sightline_colors[2], visible_fill, 1.0);
    return sightline_blend(unexplored, sightline_blend(explored, visible, pixel.visible), pixel.explored);
}

fn sightline_shade(pixel: SightlinePixel) -> Shade {
    let tile = sightline_tile_at(pixel.cell);
    let fills_outside = (sightline_style.flags & 1u) != 0u;
    if (!fills_outside && !tile.is_there) || (tile.ceiling > 0.0 && pixel.height >= tile.ceiling) {
        discard;
    }
    let levels = sightline_fog_levels(pixel, sightline_style.softness, (sightline_style.flags & 2u) != 0u, fills_outside);
    return fog(FogPixel(pixel.world, pixel.point, levels.explored, levels.visible, sightline_style.seconds));
}
