package power

// Server is a published SPECpower_ssj2008 result.
type Server struct {
	Name      string // as scenario files spell it
	Model     string
	Processor string
	Published string
	Cores     int
	MHz       int
	Curve     Curve
}

// Catalogue returns the built-in servers. The figures are SPEC's (spec.org/power_ssj2008/results),
// as tabulated in github.com/green-coding-solutions/cloud-energy.
func Catalogue() []Server {
	return []Server{
		{"hp-ml110-g4", "HP ProLiant ML110 G4", "Xeon 3040", "2011-02-17", 2, 1860,
			Curve{86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117}},
		{"hp-ml110-g5", "HP ProLiant ML110 G5", "Xeon 3075", "2011-02-17", 2, 2660,
			Curve{93.7, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135}},
		{"dell-r710", "Dell PowerEdge R710", "Xeon X5670", "2010-08-11", 12, 2933,
			Curve{64, 104, 116, 126, 137, 148, 158, 173, 190, 210, 232}},
		{"hp-dl380-g7", "HP ProLiant DL380 G7", "Xeon X5675", "2011-02-24", 12, 3067,
			Curve{52.3, 93.6, 106, 116, 126, 136, 147, 163, 180, 199, 222}},
		{"dell-r620", "Dell PowerEdge R620", "Xeon E5-2660", "2012-05-02", 16, 2200,
			Curve{56.1, 79.3, 89.6, 102, 121, 132, 149, 171, 195, 225, 263}},
		{"fujitsu-rx2540-m1", "Fujitsu PRIMERGY RX2540 M1", "Xeon E5-2699 v3", "2014-10-21", 36, 2300,
			Curve{39, 82.6, 98.2, 113, 128, 143, 161, 186, 216, 244, 271}},
		{"huawei-rh2288h-v3", "Huawei FusionServer RH2288H V3", "Xeon E5-2698 v4", "2016-04-27", 40, 2200,
			Curve{43.5, 83.7, 101, 117, 131, 145, 164, 187, 228, 277, 329}},
		{"dell-r730", "Dell PowerEdge R730", "Xeon E5-2699 v4", "2016-05-25", 44, 2200,
			Curve{44.6, 84.8, 102, 120, 136, 150, 163, 181, 205, 238, 272}},
		{"dell-r740", "Dell PowerEdge R740", "Xeon Platinum 8180", "2017-09-13", 56, 2500,
			Curve{52.3, 129, 147, 170, 195, 224, 255, 292, 344, 408, 457}},
		{"hpe-dl385-gen10", "HPE ProLiant DL385 Gen10", "EPYC 7601", "2018-07-18", 64, 2200,
			Curve{88.3, 137, 148, 160, 172, 184, 199, 218, 246, 269, 295}},
		{"dell-r240", "Dell PowerEdge R240", "Xeon E-2176G", "2019-07-17", 6, 3700,
			Curve{20, 25.1, 28.5, 32.3, 36.6, 41.7, 47.5, 55.9, 67.2, 81, 93.1}},
		{"dell-r6515", "Dell PowerEdge R6515", "EPYC 7702P", "2020-08-12", 64, 2000,
			Curve{54.5, 123, 139, 150, 161, 169, 181, 194, 207, 218, 231}},
		{"lenovo-sr665", "Lenovo ThinkSystem SR665", "EPYC 7763", "2021-05-06", 128, 2450,
			Curve{108, 171, 192, 215, 237, 256, 281, 304, 331, 382, 455}},
		{"hpe-dl385-gen10-plus", "HPE ProLiant DL385 Gen10 Plus", "EPYC 7773X", "2022-03-24", 128, 2200,
			Curve{101, 207, 237, 265, 292, 328, 359, 417, 451, 507, 548}},
	}
}
