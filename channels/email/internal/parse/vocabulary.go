package parse

import "strings"

// The words that mail clients write around quoted mail, in lower case. Rules about shape come first wherever
// they are safe, so a language that is missing here mostly works too, and otherwise keeps too much.
var (
	// wroteVerbs are found in attribution lines.
	wroteVerbs = phrases(`wrote, writes, schrieb, geschrieben, a écrit, escribió, escreveu, ha scritto, schreef, geschreven, skrev, skreiv, skrifaði,
		kirjoitti, kirjutas, rakstīja, rašė, napisał, napisała, pisze, napsal, napsala, napísal, napísala, napisao, napisala, napisal,
		írta, a scris, va escriure, ha escrit, yazdı, έγραψε, написал, написала, написав, написа, пишет, пише, писал, писала,
		menulis, đã viết, sumulat, aliandika, כתב, כתבה, מאת, كتب, كتبت, نوشت, ने लिखा, quoting, zitat von, citando, citeren`)
	// wroteEndings do the same in scripts that put no space around a word.
	wroteEndings = phrases(`写道, 寫道, 書きました, のメッセージ, のメール, 작성, 씀, เขียนว่า`)
	// dateOpeners begin an attribution line, before its date.
	dateOpeners = words(`on at le am el em il op den på dne dňa dnia w in a în pe στις vào pada noong в у 在 於 于 في در בתאריך ב เมื่อ`)

	originalTitles = phrases(`original message, original mail, original email, original, reply message, replied message, ursprüngliche nachricht,
		original-nachricht, originalnachricht, antwort nachricht, message d'origine, message original, mail original, e-mail d'origine, mensaje original,
		mensagem original, messaggio originale, oorspronkelijk bericht, origineel bericht, ursprungligt meddelande, originalmeddelande,
		oprindelig meddelelse, opprinnelig melding, alkuperäinen viesti, oryginalna wiadomość, wiadomość oryginalna, původní zpráva,
		původní e-mail, pôvodná správa, eredeti üzenet, mesaj original, orijinal mesaj, özgün ileti, αρχικό μήνυμα, исходное сообщение,
		оригінальне повідомлення, 原始邮件, 邮件原件, 原邮件, 回复的原邮件, 原始郵件, 原始訊息, 元のメッセージ, オリジナルメッセージ, 원본 메시지, 원본 메일,
		הודעה מקורית, الرسالة الأصلية, pesan asli, tin nhắn gốc, reply above this line, please reply above this line`)
	forwardTitles = phrases(`forwarded message, begin forwarded message, start of forwarded message, forwarded mail, forwarded email, forwarded by,
		weitergeleitete nachricht, anfang der weitergeleiteten nachricht, weitergeleitet von, message transféré, message transmis, mail transféré,
		début du message réexpédié, début du message transféré, mensaje reenviado, inicio del mensaje reenviado, mensagem encaminhada,
		mensagem reencaminhada, início da mensagem encaminhada, início da mensagem reencaminhada, messaggio inoltrato, inizio messaggio inoltrato,
		doorgestuurd bericht, begin doorgestuurd bericht, vidarebefordrat meddelande, videresendt meddelelse, videresendt besked,
		start på videresendt besked, videresendt melding, välitetty viesti, edelleenlähetetty viesti, wiadomość przekazana, przekazana wiadomość,
		treść przekazanej wiadomości, początek przekazywanej wiadomości, přeposlaná zpráva, továbbított üzenet, mesaj redirecționat, iletilen ileti,
		yönlendirilmiş ileti, προωθημένο μήνυμα, пересылаемое сообщение, пересланное сообщение, перенаправленное сообщение,
		начало переадресованного сообщения, переслане повідомлення, 转发的邮件, 转发邮件, 转发的原邮件, 下面是被转发的邮件, 轉寄的郵件, 轉寄郵件, 開始轉寄郵件,
		転送メッセージ, 転送されたメッセージ, 전달된 메시지, 전달된 메일, הודעה שהועברה, الرسالة المعاد توجيهها, pesan terusan, thư được chuyển tiếp`)
	// forwardPrefixes begin the subject of a forward. "VS" is left out, since in Finnish it marks a reply.
	forwardPrefixes = words(`fw fwd wg tr rv enc i doorst vb vl pd ilt továbbítás πρθ пересл 转发 轉寄 転送 전달 הועבר`)

	fieldLabels = labels(map[field]string{
		fromField: `from, sender, von, de, da, van, från, fra, frá, lähettäjä, saatja, no, nuo, od, nadawca, feladó, de la, kimden, gönderen, από, от, от кого,
			від, від кого, expéditeur, mittente, 发件人, 寄件者, 寄件人, 差出人, 送信者, 送信元, 보낸 사람, 보낸사람, מאת, מ, من, از, dari, từ, จาก, प्रेषक`,
		dateField: `date, sent, datum, gesendet, envoyé, envoyé le, fecha, enviado, enviado el, enviada, enviada em, enviado em, data, inviato, verzonden,
			skickat, sendt, dato, lähetetty, päivämäärä, saadetud, wysłano, wysłane, odesláno, odoslané, dátum, elküldve, küldve, trimis, dată, poslano,
			tarih, gönderildi, gönderilme, ημερομηνία, στάλθηκε, дата, отправлено, надіслано, изпратено, 发送时间, 日期, 时间, 寄件日期, 傳送時間, 已傳送,
			送信日時, 日時, 日付, 보낸 날짜, 보낸날짜, 날짜, נשלח, תאריך, تم الإرسال, تاريخ الإرسال, التاريخ, tanggal, dikirim, đã gửi, ngày, ส่ง, วันที่`,
		toField: `to, an, à, a, pour, para, aan, till, til, vastaanottaja, do, adresat, komu, címzett, către, kime, προς, кому, до, 收件人, 收件者, 宛先,
			받는 사람, 받는사람, אל, إلى, به, kepada, ke, đến, tới, ถึง`,
		subjectField: `subject, betreff, objet, sujet, asunto, assunto, assumpte, oggetto, onderwerp, ämne, emne, efni, aihe, teema, tema, tēma, temat,
			předmět, predmet, zadeva, tárgy, subiect, konu, θέμα, тема, относно, 主题, 主旨, 主題, 件名, 제목, נושא, الموضوع, موضوع, subjek, perihal, chủ đề, เรื่อง, विषय`,
		otherField: `cc, bcc, reply-to, reply to, importance, kopie, antwort an, copia, cópia, kopia, dw, répondre à, risposta, копия, 抄送, 副本, 참조`,
	})
)

// field is a kind of line in a quoted header block. Kinds combine as bits.
type field uint8

const (
	fromField field = 1 << iota
	dateField
	toField
	subjectField
	otherField
	unknownField field = 0
)

func labels(lists map[field]string) map[string]field {
	kinds := map[string]field{}
	for kind, list := range lists {
		for _, label := range phrases(list) {
			kinds[strings.ReplaceAll(label, " ", "")] = kind // Chinese clients pad short labels with spaces
		}
	}
	return kinds
}

// phrases splits a list at its commas.
func phrases(list string) []string {
	all := strings.Split(list, ",")
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	return all
}

// words makes a set of the words in a list.
func words(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
