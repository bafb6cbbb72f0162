// The front of the reader head: the face plate with its hood. Print it as it lies, in matt black.
include <include/dimensions.scad>

module hood() {
    difference() {
        union() {
            outline(face_back, face_front);
            hood_walls();
            mirror_pad();
        }
        translate([0, 0, face_back - 1]) cylinder(d = lens_hole, h = 10);
        translate([0, 0, face_front - filter_thickness])
            cylinder(d = filter_diameter + gap, h = filter_thickness + 0.1);
        for (x = [-lamp_offset, lamp_offset]) lamp_hole(x);
        for (place = white_leds) aimed_at_eye(place) led_hole(led_diameter);
        translate(signal_light) led_hole(led_diameter);
        // The screws come from behind and end inside the plate, so none shows at the front.
        for (screw = case_screws) translate([screw.x, screw.y, face_back - 0.1])
            rotate_extrude() polygon([[0, 0], [1.25, 0], [1.25, 3.6], [0, 5.2]]);
    }
}

module hood_walls() {
    module flare(inset, overshoot) hull() {
        outline(face_front - 0.1 - overshoot, face_front, inset);
        outline(hood_depth - 0.1, hood_depth + overshoot, inset, hood_opening_bottom);
    }
    difference() {
        flare(inset = 0, overshoot = 0);
        flare(inset = wall, overshoot = 0.1);
    }
}

// The mirror faces the eye, so an eye that sees itself is in the middle of the picture.
module mirror_pad() {
    module pad_top() aimed_at_eye([0, mirror_height, face_front + 2.5])
        cube([mirror_size.x, mirror_size.y, 0.1], center = true);
    hull() {
        pad_top();
        translate([0, 0, face_front - 1]) linear_extrude(0.1) projection() pad_top();
    }
}

module led_hole(diameter) {
    cylinder(d = diameter + gap, h = 16, center = true);
}

// The lamp is shorter than the plate is thick, so a cone lets its whole beam out.
module lamp_hole(x) {
    aimed_at_eye([x, 0, 0]) {
        led_hole(lamp_diameter);
        translate([0, 0, face_back + lamp_length - 2])
            cylinder(d1 = lamp_diameter + gap, d2 = lamp_diameter + gap + 28, h = 12);
    }
}

hood();
