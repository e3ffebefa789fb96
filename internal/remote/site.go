// Package remote reaches a site's servers: its Hadoop settings, certificates and Kerberos, and patient connections.
package remote

import "os/user"

// Site is the machine that servers are reached from. Its environment holds the endpoints and the credentials.
type Site struct {
	Dir    string
	Getenv func(name string) string
}

// HadoopUser is who Hadoop takes the user for without Kerberos.
func (s Site) HadoopUser() string {
	if name := s.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return s.Getenv("USER") // a static binary cannot look up a directory's users
}
