// The whole head on a wall, with the bought parts in place. It is for looking at, not for printing.
include <include/dimensions.scad>
use <bracket.scad>
use <case.scad>
use <hood.scad>

tilt = 0;    // Degrees upward, from -most_tilt_down to most_tilt_up.
spread = 0;  // Millimetres by which the hood is pulled off the case.

module led(diameter, length) {
    translate([0, 0, face_back]) hull() {
        cylinder(d = diameter, h = 0.1);
        translate([0, 0, length - diameter / 2]) sphere(d = diameter);
    }
}

module parts_in_hood() {
    color("darkred") translate([0, 0, face_front - filter_thickness])
        cylinder(d = filter_diameter, h = filter_thickness);
    color("lightblue") aimed_at_eye([0, mirror_height, face_front + 3.5])
        cube([mirror_size.x, mirror_size.y, 2], center = true);
    color("red") for (x = [-lamp_offset, lamp_offset])
        aimed_at_eye([x, 0, 0]) led(lamp_diameter, lamp_length);
    color("white") for (place = white_leds) aimed_at_eye(place) led(led_diameter, 8.6);
    color("lime") translate(signal_light) led(led_diameter, 8.6);
}

module parts_in_case() {
    color("green") translate([-12.5, -9.5, -camera_depth]) cube([25, 24, 1]);
    color("black") {
        translate([-5.4, -5.4, -camera_depth]) cube([10.8, 10.8, camera_depth - 3]);
        translate([0, 0, -camera_depth]) cylinder(d = 6, h = camera_depth);
        translate([buzzer.x, buzzer.y, case_back + wall]) cylinder(d = buzzer_diameter, h = 9.5);
    }
}

// Stood upright, as OpenSCAD shows Z as up.
rotate([90, 0, 0]) {
    color("steelblue") render() bracket();
    translate([0, 0, pivot_to_wall]) rotate([-tilt, 0, 0]) translate(-pivot) {
        color("silver") render() case();
        parts_in_case();
        translate([0, 0, spread]) {
            color("gray") render() hood();
            parts_in_hood();
        }
    }
}
