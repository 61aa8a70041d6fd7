// Applies the saturation that the overlay left in the alpha channel.

@group(0) @binding(0) var picture: texture_2d<f32>;

// Mixes a colour with its grey. An alpha of 0 is an empty pixel, which is left alone.
fn towards(grey: vec3<f32>, color: vec4<f32>) -> vec4<f32> {
    return select(vec4(mix(grey, color.rgb, saturate(color.a)), 1.0), color, color.a == 0.0);
}

@fragment
fn in_rgb(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let color = textureLoad(picture, vec2<i32>(at.xy), 0);
    return towards(vec3(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722))), color);
}

@fragment
fn in_oklab(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let color = textureLoad(picture, vec2<i32>(at.xy), 0);
    return towards(vec3(color.x, 0.0, 0.0), color);
}
