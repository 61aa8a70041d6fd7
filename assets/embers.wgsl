// A fog shader for the `layouts` example: the unexplored burns away at a glowing edge.
fn fog(pixel: FogPixel) -> Shade {
    let wave = sin(pixel.world / 7.0 + sin(pixel.world.yx / 11.0 + pixel.seconds) * 2.0);
    let edge = 4.0 * pixel.explored * (1.0 - pixel.explored);
    var shade = styled(pixel);
    shade.add += vec3(1.0, 0.22, 0.02) * pow(edge, 3.0) * (0.6 + 0.4 * wave.x * wave.y);
    return shade;
}
