// Lays a shade on the ground of a 2D game.

struct SightlineFragment {
    @builtin(position) position: vec4<f32>,
}

struct SightlineOutput {
    @location(0) color: vec4<f32>,
}

fn sightline_output(color: vec4<f32>) -> SightlineOutput {
    return SightlineOutput(color);
}

// Returns where the ray through a point of the screen meets the ground.
fn sightline_world_at(screen: vec2<f32>) -> vec2<f32> {
    let near_point = sightline_view.world_from_clip * vec4(screen, 1.0, 1.0);
    let far_point = sightline_view.world_from_clip * vec4(screen, 0.5, 1.0);
    let near = near_point.xyz / near_point.w;
    let far = far_point.xyz / far_point.w;
    return near.xy + (far.xy - near.xy) * ((near.z - sightline_area.floor) / (near.z - far.z));
}

// The quad covers the part of the area that is in view, and a little more.
@vertex
fn sightline_vertex(@location(0) corner: vec3<f32>) -> @builtin(position) vec4<f32> {
    let middle = sightline_point_at(sightline_world_at(vec2(0.0)));
    var reach = vec2(0.0);
    for (var index = 0; index < 4; index++) {
        let screen = vec2(f32(index % 2), f32(index / 2)) * 2.0 - 1.0;
        reach = max(reach, abs(sightline_point_at(sightline_world_at(screen)) - middle));
    }
    let first = clamp(vec2<f32>(sightline_area.cells.xy) - 1.0, middle - reach, middle + reach) - reach / 64.0;
    let last = clamp(vec2<f32>(sightline_area.cells.zw) + 1.0, middle - reach, middle + reach) + reach / 64.0;
    let world = sightline_area.origin + sightline_times(sightline_area.world_from_grid, mix(first, last, corner.xy));
    let clip = sightline_view.clip_from_world * vec4(world, sightline_area.floor, 1.0);

    // A camera that is zoomed by its scale has a shorter range in z, which must not cut a shade off.
    let raised = sightline_view.clip_from_world * vec4(world, sightline_area.z, 1.0);
    let depth = select(1.0, saturate(raised.z / raised.w), raised.w > 0.0);
    return vec4(clip.xy, depth * clip.w, clip.w);
}

fn sightline_shade_at(fragment: SightlineFragment) -> Shade {
    let world = sightline_world_at(sightline_on_screen(fragment.position.xy));
    let width = distance(sightline_world_at(vec2(-1.0, 0.0)), sightline_world_at(vec2(1.0, 0.0)));
    return sightline_shade_on(world, width / sightline_view.viewport.z, 0.0, 1.0);
}
