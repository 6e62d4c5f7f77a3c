exports.send = (client, to, subject) =>
  client.sendEmail({
    To: to,
    Subject: subject,
  });
