package wechat

import (
	"context"
	"crypto/rand"
)

type certificateList struct {
	Data []listedCertificate `json:"data"`
}

type listedCertificate struct {
	SerialNo           string   `json:"serial_no"`
	EffectiveTime      string   `json:"effective_time"`
	ExpireTime         string   `json:"expire_time"`
	EncryptCertificate resource `json:"encrypt_certificate"`
}

func (s *Server) certificates(_ context.Context, r *request) (certificateList, error) {
	c := s.keys.Certificate
	sealed, err := r.merchant.seal([]byte(c.PEM()), "certificate", rand.Text())
	return certificateList{[]listedCertificate{{Serial(c), stamp(c.NotBefore), stamp(c.NotAfter), sealed}}}, err
}
