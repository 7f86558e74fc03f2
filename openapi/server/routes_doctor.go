package server

func (s *server) addDoctorRoutes() {
	add(group{s, "Nodes"}, "POST /api/nodes/{id}/doctor", "doctor",
		"Check a Node's agents, with no model call; any that take over 20 s come back marked as checking",
		byIDWithBody(s.host.Doctor), bodyOptional)
}
