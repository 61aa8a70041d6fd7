// Applies the saturation that the overlay left in the alpha channel.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(2) var<uniform> is_oklab: vec4<u32>;

@fragment
fn fragment(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let color = textureLoad(picture, vec2<i32>(at.xy), 0);
    if color.a == 0.0 {
        return color;
    }
    let luminance = vec3(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722)));
    let grey = select(luminance, vec3(color.x, 0.0, 0.0), is_oklab.x != 0u);
    return vec4(mix(grey, color.rgb, saturate(color.a)), 1.0);
}
